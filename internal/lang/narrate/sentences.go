package narrate

// Sentences returns what [Narrator.Flush] would write, without the times.
func (n *Narrator) Sentences() (sentences []string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, l := range n.take() {
		sentences = append(sentences, l.text)
	}
	return sentences
}
