package metadata

import (
	"crypto/sha256"
	"fmt"
)

// UUID returns a topic's id in the 16 bytes that Kafka has for it. In base64 it never begins with a dash.
func UUID(name string, id int64) [16]byte {
	sum := sha256.Sum256(fmt.Append(nil, name, "/", id))
	sum[0] &= 0x7f
	return [16]byte(sum[:16])
}
