//go:build !race

package apptest_test

const raceDetector = false
