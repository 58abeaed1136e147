// Package bank is what the example mutates.
package bank

func move(from, to *int, cents int) { *from, *to = *from-cents, *to+cents }

func Pay(customer, shop *int, cents int) { move(customer, shop, cents) }

func Refund(customer, shop *int, cents int) { move(shop, customer, cents) }
