package taco

import (
	"reflect"
	"testing"
)

func TestEachFieldOfConfigReachesTheEngine(t *testing.T) {
	config := Config{1, 2, true, "cc", []string{"-g"}, "host", []byte{1}, true, 3, 4, "cache", 5, func(error) {}}
	internal := reflect.ValueOf(config.internal())
	for field, want := range reflect.ValueOf(config).Fields() {
		got := internal.FieldByName(field.Name)
		if got.IsZero() || got.Kind() != reflect.Func && !reflect.DeepEqual(got.Interface(), want.Interface()) {
			t.Errorf("%s is %v, want %v", field.Name, got, want)
		}
	}
}
