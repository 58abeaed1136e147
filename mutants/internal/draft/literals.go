package draft

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"

	"github.com/redhanded-go/redhanded/mutants/internal/draft/search"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
)

// maxLiteral is the length of the longest string that the search starts from.
const maxLiteral = 300

// phrase matches three or more words of a sentence.
var phrase = regexp.MustCompile(`\b[A-Za-z][a-z]+( [a-z]+){2,}\b`)

// addLiterals gives a job the strings and numbers in a package and its tests.
func addLiterals(job *search.Job, pkg *load.Package) {
	examples, words, numbers := map[string]bool{}, map[string]bool{}, map[float64]bool{}
	for _, f := range filesBeside(pkg) {
		texts := words
		if f.IsTest() {
			texts = examples
		}
		ast.Inspect(f.Syntax, func(n ast.Node) bool {
			switch n := n.(type) {
			case *ast.ImportSpec:
				return false
			case *ast.CallExpr:
				return !isMessage(n)
			case *ast.Ident:
				job.Runes = job.Runes || n.Name == "rune"
			case *ast.BasicLit:
				switch v := constant.MakeFromLiteral(n.Value, n.Kind, 0); n.Kind {
				case token.STRING:
					texts[constant.StringVal(v)] = true
				case token.CHAR:
					r, _ := constant.Int64Val(v)
					words[string(rune(r))] = true
				case token.INT, token.FLOAT:
					number, _ := constant.Float64Val(v)
					numbers[number] = true
				}
			}
			return true
		})
	}
	for _, f := range pkg.Files {
		for n := range ast.Preorder(f.Syntax) {
			if n, ok := n.(*ast.BasicLit); ok && n.Kind == token.STRING {
				text, _ := strconv.Unquote(n.Value) // the parser has checked it
				job.Phrases = append(job.Phrases, phrase.FindAllString(text, -1)...)
			}
		}
	}
	for _, obj := range pkg.Checked().Info.Defs {
		if c, ok := obj.(*types.Const); ok && c.Val().Kind() == constant.Int {
			number, _ := constant.Float64Val(c.Val())
			numbers[number] = true
		}
	}
	// A larger number is more likely to use up the memory than to show something.
	maps.DeleteFunc(numbers, func(n float64, _ bool) bool { return math.Abs(n) > 1<<24 })
	job.Numbers = slices.Sorted(maps.Keys(numbers))
	job.Examples, job.Words = sortedTexts(examples), sortedTexts(words)
}

// isMessage reports whether a call seems to make an error, or to print a message.
func isMessage(call *ast.CallExpr) bool {
	return messageFunc.MatchString(types.ExprString(call.Fun))
}

var messageFunc = regexp.MustCompile(`^(errors\.New|panic)$|\.(Error|Fatal|Log|Print)(f|ln)?$`)

func sortedTexts(set map[string]bool) (texts [][]byte) {
	for _, text := range slices.Sorted(maps.Keys(set)) {
		if 0 < len(text) && len(text) <= maxLiteral {
			texts = append(texts, []byte(text))
		}
	}
	return texts
}
