package propose

import "slices"

// keep returns the items that pass the test, and leaves the list as it is.
func keep[T any](list []T, test func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(list), func(item T) bool { return !test(item) })
}

func appendNew[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

func first(list []string) string {
	if len(list) == 0 {
		return ""
	}
	return list[0]
}

// after returns the item that follows the key.
func after(key string, list []string) string {
	if i := slices.Index(list, key); i >= 0 {
		return first(list[i+1:])
	}
	return ""
}
