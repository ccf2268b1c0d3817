// The types that several modules share. Those of the page's data are in types.d.ts.

/** Whatever can stand in an element. Nothing is shown for false, null and undefined. */
type Child = Node | string | number | false | null | undefined | Child[];

/** By path, then by line. */
type Sources = Map<string, Map<number, PageSourceLine>>;
