package main

func Example() {
	main()
	// Output:
	// The controller gives out the roles.
	//   broker 1 leads orders-0 in epoch 0, from LEO 0 and HW 0
	//   broker 2 follows broker 1 for orders-0 in epoch 0
	//   broker 3 follows broker 1 for orders-0 in epoch 0
	// A producer sends a record with acks=all.
	//   broker 1 appends offset 0 of orders-0
	// Broker 2 fetches it, and its next fetch says so. Broker 3 is stuck.
	//   broker 2 copies offset 0 of orders-0
	//   the HW is 0, and 1 produce waits
	// After 31s the leader looks for followers that lag.
	//   leader 1 asks to shrink the ISR of orders-0 to 1,2: broker 3 is stuck, silent and out of sync for 31s, 1 behind (replica.lag.time.max.ms is 30s)
	// The controller agrees.
	//   leader 1 learns that the ISR of orders-0 is 1,2
	//   leader 1 raises the HW of orders-0 to 1
	//   the producer is answered, with error NONE
	// Broker 2 learns of the commit from its next fetch.
	//   the HW of orders-0 on broker 2 moves from 0 to 1
}
