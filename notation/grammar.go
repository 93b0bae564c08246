package notation

import (
	"errors"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"

	"github.com/taco-go/taco/internal/lang/tree"
)

// program = statement { ";" statement }
type program struct {
	Statements []*statement `parser:"';'* (@@ (';'+ @@?)*)?"`
}

// statement = loop | assignment
type statement struct {
	Loop       *loop       `parser:"  @@"`
	Assignment *assignment `parser:"| @@"`
}

// loop = ("repeat" | "while") expression "{" program "}", whose words and braces are marks by now
type loop struct {
	Pos     lexer.Position
	Keyword string      `parser:"@Keyword"`
	Control *expression `parser:"@@"`
	Body    *block      `parser:"@@"`
}

type block struct {
	Pos        lexer.Position
	Statements []*statement `parser:"Open ';'* @@ (';'+ @@?)* Shut"`
}

// assignment = [ sweep ] primary ("=" | "+=" | "-=" | "*=" | "/=" | name "=") expression
type assignment struct {
	Pos    lexer.Position
	Sweep  *sweep      `parser:"((?= 'for' Name 'down'? ':') @@)?"`
	Left   *primary    `parser:"@@"`
	Assign *assigner   `parser:"@@"`
	Right  *expression `parser:"@@"`
	EndPos lexer.Position
}

// sweep = "for" name [ "down" ] ":"
type sweep struct {
	Pos   lexer.Position
	Index string `parser:"'for' @Name"`
	Down  bool   `parser:"@'down'? ':'"`
}

type assigner struct {
	Pos    lexer.Position
	Symbol string `parser:"  @('=' | '+=' | '-=' | '*=' | '/=')"`
	Name   string `parser:"| (?= Name '=') @Name '='"`
}

// expression = unary { operator unary }
type expression struct {
	First *unary    `parser:"@@"`
	Rest  []*binary `parser:"@@*"`
}

type binary struct {
	Pos      lexer.Position
	Operator string `parser:"@('**' | '*' | '/' | '+' | '-' | '<=' | '>=' | '<' | '>' | '==' | '!=' | '&&' | '||')"`
	Operand  *unary `parser:"@@"`
}

// unary = { "-" | "+" | "!" } primary
type unary struct {
	Pos      lexer.Position
	Prefixes []string `parser:"@('-' | '+' | '!')*"`
	Operand  *primary `parser:"@@"`
}

// primary = number | "..." | "(" expression ")" | name [ brackets ] [ arguments ]
type primary struct {
	Pos       lexer.Position
	Number    string      `parser:"  @Number"`
	Dots      bool        `parser:"| @'...'"`
	Group     *expression `parser:"| '(' @@ ')'"`
	Name      string      `parser:"| @Name"`
	Brackets  *brackets   `parser:"  @@?"`
	Arguments *arguments  `parser:"  @@?"`
}

// brackets = "[" expression { "," expression } "]" | "[" [ lo ] ":" [ hi ] [ ":" [ step ] ] "]"
type brackets struct {
	List  []*expression `parser:"'[' (@@ (',' @@)*)?"`
	Slice bool          `parser:"( @':'"`
	Hi    *expression   `parser:"  @@?"`
	Step  *expression   `parser:"  (':' @@?)? )? ']'"`
}

// arguments = "(" [ expression { "," expression } ] ")", or TACO's braces
type arguments struct {
	Open string        `parser:"@('(' | '{')"`
	List []*expression `parser:"(@@ (',' @@)*)?"`
	Shut string        `parser:"@(')' | '}')"`
}

// sizes = expression { "," expression }
type sizes struct {
	List []*expression `parser:"@@ (',' @@)*"`
}

var (
	tokens = lexer.MustSimple([]lexer.SimpleRule{
		{Name: "space", Pattern: `\s+`},
		{Name: "Name", Pattern: `[\pL_][\pL\pN_]*`},
		{Name: "Number", Pattern: `(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?u?`},
		{Name: "Open", Pattern: `\x01`},
		{Name: "Shut", Pattern: `\x02`},
		{Name: "Keyword", Pattern: `[\x03\x04]`},
		{Name: "Symbol", Pattern: `\.\.\.|\*\*|[-<>=!+*/]=|&&|\|\||\S`},
	})
	programParser = participle.MustBuild[program](participle.Lexer(tokens), participle.UseLookahead(0))
	sizesParser   = participle.MustBuild[sizes](participle.Lexer(tokens), participle.UseLookahead(0))
)

func parse[T any](parser *participle.Parser[T], text string) (*T, error) {
	scanned, err := scan(text)
	if err != nil {
		return nil, err
	}
	syntax, err := parser.ParseString("", scanned)
	if err == nil {
		return syntax, nil
	}
	located, ok := errors.AsType[participle.Error](err)
	if !ok {
		return nil, err
	}
	offset := located.Position().Offset
	return nil, tree.Errorf(text, offset, "syntax error: %s", complaint(unmarked.Replace(scanned), offset))
}
