package rt

import (
	"os"
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
)

func contentOf[T any](value T) uint64 {
	return digestOf([]reflect.Value{reflect.ValueOf(&value).Elem()}).content
}

func TestDigest(t *testing.T) {
	type node struct {
		name string
		next *node
		tags map[string]any
	}
	cycle := func(name string) *node {
		n := &node{name: name, tags: map[string]any{"a": 1, "b": []string{"c"}, "d": reflect.TypeFor[int]()}}
		n.next = n
		return n
	}
	assert.NotZero(t, contentOf(cycle("a")))
	assert.Equal(t, contentOf(cycle("a")), contentOf(cycle("a")))

	list, failed := []int{1, 2}, new(testing.T)
	failed.Fail()
	for name, pair := range map[string][2]uint64{
		"a field":                 {contentOf(cycle("a")), contentOf(cycle("b"))},
		"the pairs of a map":      {contentOf(map[int]int{1: 2, 3: 4}), contentOf(map[int]int{1: 4, 3: 2})},
		"a dynamic type":          {contentOf[any](int64(1)), contentOf[any](uint64(1))},
		"nil and empty":           {contentOf[[]int](nil), contentOf([]int{})},
		"what lies past a length": {contentOf(list[:1]), contentOf([]int{1, 3}[:1])},
		"a shared array":          {contentOf([2][]int{list, list}), contentOf([2][]int{list, {1, 2}})},
		"a function":              {contentOf(os.Getpid), contentOf(os.Getuid)},
		"a test that has failed":  {contentOf(failed), contentOf(new(testing.T))},
	} {
		assert.NotContains(t, pair, uint64(0), name)
		assert.NotEqual(t, pair[0], pair[1], name)
	}
	for name, content := range map[string]uint64{
		"a channel": contentOf(make(chan int)), "a file": contentOf(os.Stdin),
		"a closure": contentOf(func() { list = nil }), "many values": contentOf(make([]string, maxValues)),
	} {
		assert.Zero(t, content, name)
	}
}
