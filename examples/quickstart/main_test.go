package main

func Example() {
	main()
	// Output:
	// With acks=1:
	//   broker 1 acknowledges 3 records
	//   broker 1 crashes, and broker 2 leads with 2 records
	//   3 of 5 acknowledged records are lost
	//   broker 1 alone had ["c" "d" "e"]
	// With acks=all:
	//   the producer is told: produce to orders-0 on broker 1: REQUEST_TIMED_OUT
	//   broker 1 crashes, and broker 2 leads with 2 records
	//   0 of 2 acknowledged records are lost
}
