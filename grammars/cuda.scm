; The outline. Names are read from the captured nodes in src/source/outline/.
(function_definition) @function
(lambda_expression) @lambda
[(for_statement) (for_range_loop) (while_statement) (do_statement)] @loop
(field_declaration) @variables
(translation_unit (declaration) @variables)
(declaration_list (declaration) @variables)
(comment) @comment

; Highlighting.
[(string_literal) (raw_string_literal) (char_literal) (system_lib_string)] @string
[(number_literal) (true) (false) (null)] @number
[(primitive_type) (sized_type_specifier) (type_identifier) (auto)] @type
[
  "break" "case" "class" "const" "constexpr" "continue" "default" "delete" "do" "else" "enum" "extern" "for"
  "goto" "if" "inline" "namespace" "new" "operator" "return" "sizeof" "static" "struct" "switch" "template"
  "typedef" "typename" "union" "using" "volatile" "while" "__global__" "__shared__" "__constant__"
  "#define" "#else" "#endif" "#if" "#ifdef" "#ifndef" "#include" (preproc_directive)
] @keyword
