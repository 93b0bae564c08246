package userop

import (
	"embed"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"modernc.org/cc/v4"

	"github.com/taco-go/taco/internal/lang/scalar"
)

// function is a function's syntax, and in time its operator.
type function struct {
	name   string
	source source
	offset int // of its name
	syntax *cc.FunctionDefinition

	started bool // so a call that finds no op is recursive
	op      *scalar.Op
}

// The parser reads three files. The first tells it which names are types. Without the
// last, it never recovers from some errors at the end of the user's.
const (
	userFile = "operator"
	epilogue = "void __end(void) {}\n"
)

var prelude = sync.OnceValue(func() string {
	text := "int __predefined_declarator;\n"
	for name := range typedefs() {
		text += "typedef int " + name + ";\n"
	}
	return text
})

// parse returns the functions that s defines.
func parse(s source) ([]*function, error) {
	scanned, err := scan(s)
	if err != nil {
		return nil, err
	}
	ast, err := parseC(scanned)
	if err != nil {
		return nil, syntaxError(s, err)
	}
	var functions []*function
	for list := ast.TranslationUnit; list != nil; list = list.TranslationUnit {
		switch item := list.ExternalDeclaration; {
		case item.Position().Filename != userFile, item.Case == cc.ExternalDeclarationEmpty, isPrototype(item.Declaration):
		case item.FunctionDefinition == nil:
			return nil, s.errorf(offsetOf(item), "%s", mayNotUse("global or static variables"))
		default:
			declarator := item.FunctionDefinition.Declarator
			name := declarator.NameTok()
			functions = append(functions, &function{name: name.SrcStr(), source: s, offset: offsetOf(name), syntax: item.FunctionDefinition})
		}
	}
	if len(functions) == 0 {
		return nil, s.errorf(0, "the source defines no operator; one looks like double f(double x) { return 2 * x; }")
	}
	return functions, nil
}

func parseC(text string) (ast *cc.AST, err error) {
	defer func() {
		if recover() != nil { // as it does on some malformed input
			err = errors.New("the parser gave up")
		}
	}()
	// Nothing that is read from the syntax depends on the platform.
	abi, err := cc.NewABI("linux", "amd64")
	if err != nil {
		return nil, err
	}
	return cc.Parse(&cc.Config{ABI: abi, FS: embed.FS{}, FSOnly: true}, []cc.Source{
		{Name: "prelude", Value: prelude()}, {Name: userFile, Value: text + "\n"}, {Name: "epilogue", Value: epilogue},
	})
}

var parserError = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^` + userFile + `:1:(\d+): (.*)`) })

// syntaxError puts a caret under the first of the parser's errors.
func syntaxError(s source, err error) error {
	parts := parserError().FindStringSubmatch(err.Error())
	if parts == nil {
		return s.errorf(len(strings.TrimRight(string(s), " \r\n")), "syntax error: this is not a whole function")
	}
	column, _ := strconv.Atoi(parts[1])
	message, _, _ := strings.Cut(parts[2], " (") // what follows is a place in the parser
	return s.errorf(column-1, "syntax error: %s", message)
}

func offsetOf(n cc.Node) int { return n.Position().Column - 1 }

// isPrototype reports whether d only announces functions, which is needless but harmless.
func isPrototype(d *cc.Declaration) bool {
	if d == nil || d.InitDeclaratorList == nil {
		return false
	}
	for list := d.InitDeclaratorList; list != nil; list = list.InitDeclaratorList {
		if list.InitDeclarator.Declarator.DirectDeclarator.Case != cc.DirectDeclaratorFuncParam {
			return false
		}
	}
	return true
}

// binaryParts takes apart an expression with an infix operator other than an assignment.
func binaryParts(n cc.ExpressionNode) (left cc.ExpressionNode, operator cc.Token, right cc.ExpressionNode) {
	switch n := n.(type) {
	case *cc.MultiplicativeExpression:
		return n.MultiplicativeExpression, n.Token, n.CastExpression
	case *cc.AdditiveExpression:
		return n.AdditiveExpression, n.Token, n.MultiplicativeExpression
	case *cc.ShiftExpression:
		return n.ShiftExpression, n.Token, n.AdditiveExpression
	case *cc.RelationalExpression:
		return n.RelationalExpression, n.Token, n.ShiftExpression
	case *cc.EqualityExpression:
		return n.EqualityExpression, n.Token, n.RelationalExpression
	case *cc.AndExpression:
		return n.AndExpression, n.Token, n.EqualityExpression
	case *cc.ExclusiveOrExpression:
		return n.ExclusiveOrExpression, n.Token, n.AndExpression
	case *cc.InclusiveOrExpression:
		return n.InclusiveOrExpression, n.Token, n.ExclusiveOrExpression
	case *cc.LogicalAndExpression:
		return n.LogicalAndExpression, n.Token, n.InclusiveOrExpression
	case *cc.LogicalOrExpression:
		return n.LogicalOrExpression, n.Token, n.LogicalAndExpression
	}
	return nil, cc.Token{}, nil
}

// nameOf returns the name that is all of n but for brackets, or "".
func nameOf(n cc.ExpressionNode) string {
	switch primary, _ := n.(*cc.PrimaryExpression); {
	case primary == nil:
	case primary.Case == cc.PrimaryExpressionExpr:
		return nameOf(primary.ExpressionList)
	case primary.Case == cc.PrimaryExpressionIdent:
		return primary.Token.SrcStr()
	}
	return ""
}

// wordsOf returns the tokens of a list of specifiers.
func wordsOf(n cc.Node) []string {
	var words []string
	for _, token := range cc.NodeTokens(n) {
		words = append(words, token.SrcStr())
	}
	return words
}

func arguments(n int) string { return fmt.Sprint(n, " argument", strings.Repeat("s", min(n-1, 1))) }
