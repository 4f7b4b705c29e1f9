// Package clients tests package wire with clients that the root module does not
// depend on: sarama, kafka-go, kcat, Kafka Streams and Kafka's own tools. The script ci runs them all.
package clients
