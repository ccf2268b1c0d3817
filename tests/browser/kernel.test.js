// The view of one kernel. Expected figures are those that the other commands print.

import assert from "node:assert/strict";
import { test } from "node:test";
import { PICKED_INSTRUCTION, PICKED_LINE, answer, hex, report, sasslens, texts, visit } from "./harness.js";

const CAPTURE = "testdata/recordings/mesh.capture";
const KERNEL = "cell_flux<true>";
const mesh = report(CAPTURE);
const kernel = `${mesh}#kernel=${encodeURIComponent(KERNEL)}`;
const dump = JSON.parse(sasslens("dump", CAPTURE, "-k", KERNEL));

/**
 * @param {string} file
 * @param {number} line
 */
function offsetsOf(file, line) {
  const isThere = (frame) => frame.file.endsWith(file) && frame.line === line;
  return dump.instructions.filter((each) => each.frames.some(isThere)).map((each) => hex(each.offset));
}

/** The centres of the chart's call markers from left to right, found by their colour, as a reader would. */
function markersOnChart(page) {
  return page.locator("canvas").evaluate((canvas) => {
    const wanted = parseInt(getComputedStyle(canvas).getPropertyValue("--call").slice(1), 16);
    const { data, width } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    const [tops, bottoms] = [new Map(), new Map()];
    for (let at = 0; at < data.length; at += 4) {
      const [x, y] = [(at / 4) % width, Math.floor(at / 4 / width)];
      if (((data[at] << 16) | (data[at + 1] << 8) | data[at + 2]) !== wanted) continue;
      if (!tops.has(x)) tops.set(x, y);
      bottoms.set(x, y);
    }
    // Markers may touch, but each stands on a stem of its own, which is taller than a marker.
    const isStem = (x) => bottoms.get(x) - tops.get(x) > 12 * devicePixelRatio;
    const stems = [...tops.keys()].filter((x) => isStem(x) && !isStem(x - 1)).sort((a, b) => a - b);
    return stems.map((x) => ({ x: x / devicePixelRatio + 1, y: tops.get(x) / devicePixelRatio + 3 }));
  });
}

for (const colorScheme of ["light", "dark"]) {
  test(`pick a kernel, click a spike and see what it holds, in ${colorScheme}`, () =>
    visit(
      mesh,
      async (page) => {
        await page.getByRole("link", { name: KERNEL }).click();
        await page.getByRole("heading", { name: `${dump.peak_live} live` }).waitFor();
        // The cursor would hide the stem of the call at the peak.
        await page.keyboard.press("Home");
        const markers = await markersOnChart(page);
        assert.equal(markers.length, dump.calls.length);

        const [first] = dump.calls;
        await page.locator("canvas").click({ position: markers[0] });
        assert.deepEqual(await texts(page, PICKED_INSTRUCTION), [hex(first.offset)]);
        assert.match((await texts(page, PICKED_LINE))[0], /n\.z \* h\.z\) \/ 6\.0;/);
        assert.match(
          (await texts(page, ".callout"))[0],
          new RegExp(`double division.*${first.held} held across`),
        );
        const counts = (await texts(page, ".values .meter")).map(Number);
        assert.equal(
          counts.reduce((sum, count) => sum + count),
          first.peak,
        );
        // Four points of three doubles.
        assert.deepEqual([counts[0], (await texts(page, ".values .variable"))[0]], [24, "p"]);
      },
      { colorScheme },
    ));
}

test("the values at the peak are those of `explain`", () =>
  visit(kernel, async (page) => {
    const { values } = answer("explain", CAPTURE, "-k", KERNEL);

    const counts = (await texts(page, ".values .meter")).map(Number);
    assert.deepEqual(
      counts,
      values.map((value) => value.count),
    );
  }));

test("a source line leads to all of its instructions, and an instruction to its line", () =>
  visit(kernel, async (page) => {
    await page.locator(".source .row", { hasText: "p[i] = load_node" }).click();
    const [expected, seen] = [offsetsOf("mesh.cu", 16), new Set()];
    while (seen.size < expected.length) {
      const [offset] = await texts(page, PICKED_INSTRUCTION);
      assert.ok(expected.includes(offset) && !seen.has(offset), offset);
      seen.add(offset);
      await page.keyboard.press("n");
    }
    await page.locator(".sass .row", { hasText: offsetsOf("geom.cuh", 5).at(-1) }).click();
    assert.match((await texts(page, PICKED_LINE))[0], /return \{xyz\[3 \* n\]/);
  }));

test("an inlined call expands in place, by mouse and by keys", () =>
  visit(kernel, async (page) => {
    const numbers = () => texts(page, ".source .is-text .line-number");
    const call = page.locator(".source .row", { hasText: "p[i] = load_node" });
    const before = await numbers();
    await call.getByRole("button").click();
    assert.deepEqual((await numbers()).slice(5, 10), ["16", "4", "5", "6", "17"]);
    await call.click();
    await page.keyboard.press("ArrowLeft");
    assert.deepEqual((await numbers()).slice(0, 10), before.slice(0, 10));
    await page.keyboard.press("ArrowRight");
    await page.keyboard.press("ArrowDown");
    assert.match((await texts(page, PICKED_LINE))[0], /return \{xyz/);
  }));

test("a link names a line, and the address follows what is picked", () =>
  visit(`${kernel}&line=geom.cuh:29`, async (page) => {
    assert.match((await texts(page, PICKED_LINE))[0], /c\.x \/ weight/);
    await page.locator(".source .row", { hasText: "Vec3 g = centroid" }).locator("code").click();
    await page.waitForURL(/line=mesh\.cu:21/);
    const picked = await texts(page, `${PICKED_LINE}, ${PICKED_INSTRUCTION}`);
    await page.reload();
    await page.locator(PICKED_LINE).waitFor();
    assert.deepEqual(await texts(page, `${PICKED_LINE}, ${PICKED_INSTRUCTION}`), picked);

    await page.goto(`${kernel}&line=mesh.cu:20`);
    assert.match(await page.getByRole("alert").innerText(), /mesh\.cu:20.*no instruction/);
  }));

test("keys go through the calls, and zoom and overlay change the chart", () =>
  visit(`${kernel}&at=0x0`, async (page) => {
    for (const call of dump.calls) {
      await page.keyboard.press("c");
      assert.deepEqual(await texts(page, PICKED_INSTRUCTION), [hex(call.offset)]);
    }
    const picture = () => page.locator("canvas").evaluate((canvas) => canvas.toDataURL());
    const plain = await picture();
    for (const [change, undo] of ["oo", "+0", "tt"]) {
      await page.keyboard.press(change);
      assert.notEqual(await picture(), plain, change);
      await page.keyboard.press(undo);
      assert.equal(await picture(), plain, undo);
    }
  }));

test("the flame graph is weighed by instructions, registers or samples, and leads to the code", () =>
  visit(`${kernel}&tab=inlines`, async (page) => {
    const box = page.locator(".box", { hasText: "load_node" });
    const share = async () =>
      (await box.boundingBox()).width / (await page.locator(".box.root").boundingBox()).width;
    const own = dump.instructions.filter(({ frames }) => frames[0]?.function === "load_node");
    const samples = own
      .flatMap((each) => Object.values(each.samples ?? {}))
      .reduce((sum, count) => sum + count);
    const expected = {
      Instructions: own.length / dump.instruction_count,
      Registers: 24 / dump.peak_live,
      Samples: samples / dump.recorded.samples,
    };
    for (const [name, part] of Object.entries(expected)) {
      await page.getByRole("button", { name, exact: true }).click();
      assert.ok(Math.abs((await share()) - part) < 0.005, name);
    }
    await box.click();
    assert.equal(await share(), 1);
    await page.keyboard.press("Enter");
    assert.match((await texts(page, PICKED_LINE))[0], /return \{xyz/);
  }));

test("calls are explained, and lead to their instruction", () =>
  visit(`${kernel}&tab=calls`, async (page) => {
    const call = dump.calls.find(({ callee }) => callee === "limiter");
    const entry = page.locator(".entry").first();
    assert.match(
      await entry.textContent(),
      new RegExp(`limiter.*sets the peak.*${call.peak} = ${call.held} held`),
    );
    await page.locator(".entry", { hasText: "printf" }).getByRole("button").click();
    assert.match((await texts(page, PICKED_LINE))[0], /printf/);
  }));

test("spills are marked, and executed counts are told", async () => {
  const { name } = answer("summary", "testdata/memory.cubin", "--sort", "spills");
  await visit(`${report("testdata/memory.cubin")}#kernel=${encodeURIComponent(name)}`, async (page) => {
    await page.keyboard.press("s");
    assert.match((await texts(page, ".sass [aria-selected=true]"))[0], /(ST|LD)[LS].*spill/);
  });
  await visit(report("testdata/recordings/mesh.ncu-repz", "-k", KERNEL), async (page) => {
    assert.match((await texts(page, ".inspector header"))[0], /ran \d+ times/);
  });
});

test("what is unknown is not shown as 0", () =>
  visit(`${report("testdata/producers/sm_61.cubin")}#view=kernels`, async (page) => {
    assert.match((await texts(page, ".banner"))[0], /sm_61 is not decoded/);
    const [titles, cells] = [await texts(page, ".kernels .header > *"), await texts(page, "#kernels-0 > *")];
    assert.deepEqual(
      ["Peak", "Calls", "Spikes"].map((title) => cells[titles.indexOf(title)]),
      [..."???"],
    );
    await page.locator("#kernels-0").click();
    await page.getByRole("heading", { name: "Live count unknown" }).waitFor();
    assert.deepEqual(new Set(await texts(page, ".sass .rows .live")), new Set("?"));
  }));

test("every tab of every kind of input opens", async () => {
  const inputs = ["calls.cubin", "lambdas.cubin", "linked.cubin", "regions.cubin", "producers"];
  for (const address of inputs.map((input) => report(`testdata/${input}`))) {
    await visit(`${address}#view=kernels`, async (page) => {
      const count = Number(await page.locator(".kernels").getAttribute("aria-rowcount")) - 1;
      await page.keyboard.press("Enter");
      for (let row = 1; row <= count; row++) {
        await page.locator(".headline", { hasText: count > 1 ? `${row} of ${count}` : "" }).waitFor();
        for (const key of "c23p1]") await page.keyboard.press(key);
      }
    });
  }
});

for (const width of [1024, 1440]) {
  test(`a click on each call marker of a long kernel names that call, at ${width} pixels`, () =>
    visit(
      report("testdata/page/many_calls.fatbin"),
      async (page) => {
        const { calls } = answer("summary", "testdata/page/many_calls.fatbin");
        await page.keyboard.press("Home");
        const markers = await markersOnChart(page);
        assert.equal(markers.length, calls.length);
        for (const [position, call] of calls.entries()) {
          await page.locator("canvas").click({ position: markers[position] });
          assert.deepEqual(await texts(page, PICKED_INSTRUCTION), [hex(call.offset)]);
          assert.match((await texts(page, ".callout"))[0], /double division/);
        }
      },
      { viewport: { width, height: 800 }, deviceScaleFactor: 2 },
    ));
}

test("after a pick in the flame graph, the inspector has that function's samples and nothing else", () =>
  visit(`${kernel}&tab=inlines`, async (page) => {
    const volume = answer("inlines", CAPTURE, "-k", KERNEL).children.find(({ name }) => name === "volume");
    const samples = Object.values(volume.total.samples).reduce((sum, count) => sum + count);
    await page.locator(".box", { hasText: "volume" }).click();
    const section = page.locator(".inspector section", { hasText: "Stalls in volume" });
    assert.match(await section.innerText(), new RegExp(`\\b${samples} samples`));
    await page.waitForURL(/function=volume/);
    await page.reload();
    await section.waitFor();
    assert.match((await texts(page, ".tree [aria-selected=true]"))[0], /volume/);
  }));

test("every function of the flame graph leads to its own copy", () =>
  visit(`${kernel}&tab=inlines`, async (page) => {
    const rows = page.locator(".tree .rows .row:has(.inlined)");
    for (let position = 0; position < (await rows.count()); position++) {
      const name = await rows.nth(position).locator("code").textContent();
      const [site] = (await rows.nth(position).locator(".text .faint").textContent()).split(" ");
      await rows.nth(position).locator("code").click();
      await page.getByRole("button", { name: "Show code" }).click();
      const [offset] = await texts(page, PICKED_INSTRUCTION);
      const { frames } = dump.instructions.find((each) => hex(each.offset) === offset);
      const isCopy = (frame, at) =>
        frame.function === name && `${frames[at + 1].file}:${frames[at + 1].line}`.endsWith(site);
      assert.ok(frames.some(isCopy), `${name} at ${site}`);
      assert.ok((await texts(page, ".where"))[0].endsWith(` in ${name}`));
      await page.keyboard.press("2");
    }
  }));

test("h goes to the line with the most samples, and then into what is inlined there", () =>
  visit(kernel, async (page) => {
    const total = ({ samples }) => Object.values(samples ?? {}).reduce((sum, count) => sum + count, 0);
    const { bodies } = answer("annotate", CAPTURE, "-k", KERNEL);
    for (const name of ["cell_flux", "volume"]) {
      const { lines } = bodies.find((body) => body.function === name);
      const [hottest] = lines.toSorted((a, b) => total(b) - total(a));
      await page.keyboard.press("h");
      assert.deepEqual(await texts(page, `${PICKED_LINE} code`), [hottest.source.trim()]);
    }
  }));

test("folded library code opens at the instruction in focus, as --unfold shows it", async () => {
  const inputs = ["testdata/mesh.cubin", "-k", KERNEL, "--library", "geom"];
  await visit(report(...inputs), async (page) => {
    assert.deepEqual(await texts(page, ".source .body-title b:text('load_node')"), []);
    await page.locator(".source .row", { hasText: "p[i] = load_node" }).getByRole("button").click();
    await page.locator(PICKED_LINE, { hasText: "return {xyz" }).waitFor();
    const picked = await texts(page, PICKED_INSTRUCTION);
    await page.keyboard.press("l");
    await page.locator(PICKED_LINE, { hasText: "p[i] = load_node" }).waitFor();
    assert.deepEqual(await texts(page, PICKED_INSTRUCTION), picked);
  });
});

test("a long list of values leaves room for the rest of the inspector", () =>
  visit(
    report("testdata/memory.cubin", "-k", "indexed"),
    async (page) => {
      const { values } = answer("explain", "testdata/memory.cubin", "-k", "indexed");
      const { y } = await page.getByRole("heading", { name: "Where" }).boundingBox();
      assert.ok(values.length > 6 && y < 768);
      await page.getByRole("button", { name: "other values" }).click();
      assert.deepEqual(
        (await texts(page, ".values .meter")).map(Number),
        values.map((value) => value.count),
      );
    },
    { viewport: { width: 1024, height: 768 } },
  ));
