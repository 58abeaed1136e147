package fee

import "testing"

func TestShipping(t *testing.T) {
	for order, want := range map[int]int{
		1000: 495,
		9000: 0,
	} {
		if got := Shipping(order); got != want {
			t.Errorf("Shipping(%d) = %d, want %d", order, got, want)
		}
	}
}
