grammar Tiny;

program: (function | statement)* EOF;
function: 'fn' NAME '(' (NAME (',' NAME)*)? ')' block;
block: '{' statement* '}';
statement
    : 'let' NAME '=' expression ';' # Let
    | 'if' expression block ('else' (block | statement))? # If
    | 'while' expression block # While
    | 'return' expression? ';' # Return
    | expression ';' # Evaluate
    ;
expression
    : expression '(' (expression (',' expression)*)? ')' # Call
    | ('-' | '!') expression # Unary
    | <assoc=right> expression '^' expression # Power
    | expression op=('*' | '/') expression # Product
    | expression op=('+' | '-') expression # Sum
    | '(' expression ')' # Group
    | (NAME | NUMBER | TEXT) # Atom
    ;

NAME: [\p{Alpha}_] [\p{Alnum}_]*;
NUMBER: [0-9]+ ('.' [0-9]+)?;
TEXT: '"' (~["\\] | '\\' .)* '"';
SPACE: [ \t\r\n]+ -> skip;
