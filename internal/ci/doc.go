// Package ci holds the tests of action.yml, of the project's workflows and of
// the recipes in docs/ci.md.
package ci
