package network

// ring is a list in order of arrival whose members carry their own places, so
// that joining and leaving allocate nothing. The zero value is an empty list, or a place in none.
type ring[T any] struct {
	prev, next *ring[T]
	member     T
}

// add puts a member at the back, unless it is in the list already.
func (r *ring[T]) add(place *ring[T], member T) {
	if place.next != nil {
		return
	}
	if r.next == nil {
		r.prev, r.next = r, r
	}
	*place = ring[T]{r.prev, r, member}
	r.prev.next, r.prev = place, place
}

// leave takes a place out of its list, if it is in one.
func (r *ring[T]) leave() {
	if r.next != nil {
		r.prev.next, r.next.prev = r.next, r.prev
		r.prev, r.next = nil, nil
	}
}

// members returns a copy of the list.
func (r *ring[T]) members() []T {
	var all []T
	for place := r.next; place != nil && place != r; place = place.next {
		all = append(all, place.member)
	}
	return all
}
