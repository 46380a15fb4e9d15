package web

import (
	"context"
	"net/http"

	"gpurepro/store"
)

type reviewCounterKey struct{}

// countingReviews lets the frame of any page ask how many reports await a review.
func countingReviews(db *store.Store) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), reviewCounterKey{}, db)))
		})
	}
}

// reviewsWaiting is 0 unless the caller may review. It is also 0 if the store fails, which an error page must outlast.
func reviewsWaiting(r *http.Request) int {
	db, found := r.Context().Value(reviewCounterKey{}).(*store.Store)
	if !found || !callerOf(r).MayApprove() {
		return 0
	}
	count, _ := db.ReviewsWaiting(r.Context())
	return count
}
