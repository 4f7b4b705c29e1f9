// Package ring is a list whose members carry their own places, so that joining and leaving allocate nothing.
package ring

// Ring is a list in order of arrival, or a member's place in one. The zero value is an empty list, or a place in none.
type Ring[T any] struct {
	prev, next *Ring[T]
	member     T
}

// Add puts a member at the back, unless it is in the list already.
func (r *Ring[T]) Add(place *Ring[T], member T) {
	if place.next != nil {
		return
	}
	if r.next == nil {
		r.prev, r.next = r, r
	}
	*place = Ring[T]{r.prev, r, member}
	r.prev.next, r.prev = place, place
}

// Leave takes a place out of its list, if it is in one.
func (r *Ring[T]) Leave() {
	if r.next != nil {
		r.prev.next, r.next.prev = r.next, r.prev
		r.prev, r.next = nil, nil
	}
}

// Members returns a copy of the list.
func (r *Ring[T]) Members() []T {
	var all []T
	for place := r.next; place != nil && place != r; place = place.next {
		all = append(all, place.member)
	}
	return all
}
