package bank

import "testing"

func TestPay(t *testing.T) {
	customer, shop := 10, 0
	if Pay(&customer, &shop, 3); shop != 3 {
		t.Fatal("the shop has", shop)
	}
}

func TestRefund(t *testing.T) {
	customer, shop := 7, 3
	if Refund(&customer, &shop, 3); customer+shop != 10 {
		t.Fatal("money was lost")
	}
}
