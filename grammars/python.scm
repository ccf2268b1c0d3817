; The outline. Names are read from the captured nodes in src/source/outline/.
(function_definition) @function
(lambda) @lambda
[(for_statement) (while_statement)] @loop
(comment) @comment

; Highlighting.
(string) @string
[(integer) (float) (true) (false) (none)] @number
(type) @type
[
  "and" "as" "assert" "break" "class" "continue" "def" "elif" "else" "for" "from" "if" "import" "in" "is"
  "not" "or" "pass" "return" "while" "with" (decorator)
] @keyword
