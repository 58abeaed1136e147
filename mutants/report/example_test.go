package report_test

import (
	"log"
	"os"

	"github.com/redhanded-go/redhanded/mutants/mutant"
	"github.com/redhanded-go/redhanded/mutants/report"
)

func ExampleTerminal() {
	result := shop() // as from mutants.Run, or report.ReadJSON
	decision := mutant.Gate{}.Decide(result)
	if err := report.Terminal(os.Stdout, result, decision, report.TerminalOptions{}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// FAIL  1 named mutant survived, 1 named mutant is stale
	//
	// STALE lease-grace  lease/mutants.toml:2  no match in Lease.Expired
	//   wanted   now.After(l.end)
	//   nearest  now.After(l.deadline)  lease/lease.go:54
	// SURVIVED refund-twice  pay/fee.go:19  Refund
	//   A retried refund must not pay twice.
	//   - if seen[key] {
	//   + if false {
	//   reached by TestRefund (pay/fee_test.go:31)
	//
	// pay/fee.go:11-14  Void  11111111
	//   no test calls `Void` (2 mutants)
	// pay/fee.go:4  Fee  a41f09c2
	//   - if cents > limit {
	//   + if cents >= limit {
	//   no test gets here with `cents == limit`
	//   reached by TestFee (pay/fee_test.go:9) and 2 more
	// pay/fee.go:5  Fee  7be2d310
	//   - audit.Record(id)
	//   reached by TestFee (pay/fee_test.go:9)
	//
	// named 0 of 2   generated 1 of 5 (20.0%)   6 s
	// try one: mutate exec a41f09c2 -- go test ./pay -run '^TestFee$'
}

func ExampleList() {
	if err := report.List(os.Stdout, shop()); err != nil {
		log.Fatal(err)
	}
	// Output:
	// lease-grace   lease/mutants.toml:2  named     (stale: no match in Lease.Expired)
	// a41f09c2      pay/fee.go:4          boundary  cents > limit → cents >= limit
	// 7be2d310      pay/fee.go:5          boundary  drop audit.Record(id)
	// 0c0ffee0      pay/fee.go:7          boundary  cents / 100 → cents * 100
	// 11111111      pay/fee.go:11         boundary  !seen[id] → seen[id]
	// 22222222      pay/fee.go:14         boundary  drop delete(seen, id)
	// refund-twice  pay/fee.go:19         named     seen[key] → false
}

func ExampleWriteBaseline() {
	if err := report.WriteBaseline(os.Stdout, shop(), nil, true); err != nil {
		log.Fatal(err)
	}
	// Output:
	// 11111111  # pay/fee.go Void: !seen[id] → seen[id]
	// 22222222  # pay/fee.go Void: drop delete(seen, id)
	// 7be2d310  # pay/fee.go Fee: drop audit.Record(id)
	// a41f09c2  # pay/fee.go Fee: cents > limit → cents >= limit
}
