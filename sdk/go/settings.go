package tenon

import (
	"cmp"
	"encoding"
	"reflect"
	"strings"
)

type setting struct {
	name, kind, description string
	required                bool
}

// settingsOf lists the fields of a config struct as encoding/json sees them.
func settingsOf(config reflect.Type) []setting {
	var settings []setting
	for i := range config.NumField() {
		field := config.Field(i)
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case field.Anonymous && name == "" && field.Type.Kind() == reflect.Struct:
			settings = append(settings, settingsOf(field.Type)...)
		case field.IsExported() && name != "-":
			settings = append(settings, setting{
				name:        cmp.Or(name, field.Name),
				kind:        kindOf(field.Type),
				description: field.Tag.Get("doc"),
				required:    field.Tag.Get("required") == "true",
			})
		}
	}
	return settings
}

func kindOf(field reflect.Type) string {
	// Such as time.Time, a struct that is written as a string.
	if reflect.PointerTo(field).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()) {
		return "string"
	}
	switch field.Kind() {
	case reflect.Pointer:
		return kindOf(field.Elem())
	case reflect.String:
		return "string"
	case reflect.Bool:
		return "boolean"
	case reflect.Float32, reflect.Float64:
		return "number"
	case reflect.Slice, reflect.Array:
		return "list"
	case reflect.Map, reflect.Struct:
		return "object"
	}
	if zero := reflect.Zero(field); zero.CanInt() || zero.CanUint() {
		return "integer"
	}
	panic("a setting cannot be of type " + field.String())
}
