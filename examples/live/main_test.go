package main

func Example() {
	main()
	// Output:
	// broker 1 runs 2 fetcher goroutines
	// broker 2 runs 2 fetcher goroutines
	// broker 3 runs 2 fetcher goroutines
	// orders-0 has 100 committed records on broker 1
	// orders-1 has 100 committed records on broker 2
	// orders-2 has 100 committed records on broker 3
	// 300 acknowledged, 0 lost
}
