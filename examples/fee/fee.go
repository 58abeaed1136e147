// Package fee is the example of docs/tutorial.md. Its tests have a gap on purpose.
package fee

// Shipping returns the shipping fee for an order. Both are in cents.
// Orders of 50.00 or more are shipped for free.
func Shipping(order int) int {
	if order >= 5000 {
		return 0
	}
	return 495
}
