package awsschema

import (
	"fmt"
	"math"
	"reflect"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs/document"

	"github.com/pinionhq/pinion/internal/doc"
)

// Fill sets the SDK struct that input points to from a camelCase document.
// An empty list stays apart from an omitted one, since it is how AWS is told to clear a field.
func Fill(input any, d doc.Value) error {
	target := reflect.ValueOf(input)
	if target.Kind() != reflect.Pointer || target.Elem().Kind() != reflect.Struct {
		return fmt.Errorf("cannot fill %T: it is not a pointer to a struct", input)
	}
	if !d.Exists() {
		return nil
	}
	return fill(target.Elem(), d, target.Elem().Type().Name())
}

func fill(target reflect.Value, d doc.Value, path string) error {
	if target.Kind() == reflect.Pointer {
		target.Set(reflect.New(target.Type().Elem()))
		target = target.Elem()
	}
	switch kind := kindOf(target.Type()); {
	case kind == Any:
		target.Set(reflect.ValueOf(document.NewLazyDocument(d.Raw())))
	case kind == Structure && d.IsObject():
		return fillStructure(target, d, path)
	case kind == Union && d.IsObject():
		return fillUnion(target, d, path)
	case kind == Map && d.IsObject():
		return fillMap(target, d, path)
	case kind == List && d.IsList():
		return fillList(target, d, path)
	case !setScalar(target, kind, d):
		return fmt.Errorf("%s: the value is not a valid %s", path, target.Type())
	}
	return nil
}

func fillStructure(target reflect.Value, d doc.Value, path string) error {
	for _, name := range d.Keys() {
		field, ok := fieldFor(target.Type(), name)
		if !ok {
			return fmt.Errorf("%s: unknown member %q", path, name)
		}
		if err := fill(target.FieldByIndex(field.Index), d.Member(name), path+"."+name); err != nil {
			return err
		}
	}
	return nil
}

func fieldFor(t reflect.Type, member string) (reflect.StructField, bool) {
	if member == "" {
		return reflect.StructField{}, false
	}
	field, ok := t.FieldByName(strings.ToUpper(member[:1]) + member[1:])
	return field, ok && field.IsExported() && memberName(field.Name) == member
}

func fillUnion(target reflect.Value, d doc.Value, path string) error {
	if d.Len() != 1 {
		return fmt.Errorf("%s: has %d members, and must have exactly one", path, d.Len())
	}
	given := d.Keys()[0]
	for _, variant := range variants[target.Type()] {
		if name, _ := variantName(target.Type(), variant); name == given {
			chosen := reflect.New(variant)
			target.Set(chosen)
			return fill(chosen.Elem().Field(0), d.Member(name), path+"."+name)
		}
	}
	return fmt.Errorf("%s: unknown member %q", path, given)
}

func fillMap(target reflect.Value, d doc.Value, path string) error {
	target.Set(reflect.MakeMapWithSize(target.Type(), d.Len()))
	for _, key := range d.Keys() {
		value := reflect.New(target.Type().Elem()).Elem()
		if err := fill(value, d.Member(key), path+"."+key); err != nil {
			return err
		}
		target.SetMapIndex(reflect.ValueOf(key), value)
	}
	return nil
}

func fillList(target reflect.Value, d doc.Value, path string) error {
	target.Set(reflect.MakeSlice(target.Type(), d.Len(), d.Len()))
	for i, item := range d.Items() {
		if err := fill(target.Index(i), item, fmt.Sprintf("%s[%d]", path, i)); err != nil {
			return err
		}
	}
	return nil
}

// setScalar reports whether the value fits the target.
func setScalar(target reflect.Value, kind Kind, d doc.Value) bool {
	switch value := d.Raw().(type) {
	case string:
		if kind == String {
			target.SetString(value)
			return true
		}
		if at, err := time.Parse(time.RFC3339, value); kind == Timestamp && err == nil {
			target.Set(reflect.ValueOf(at))
			return true
		}
	case bool:
		if kind == Boolean {
			target.SetBool(value)
			return true
		}
	case float64:
		if kind == Number {
			target.SetFloat(value)
			return true
		}
		whole := value == math.Trunc(value) && math.Abs(value) < math.MaxInt64
		if (kind == Integer || kind == Long) && whole && !target.OverflowInt(int64(value)) {
			target.SetInt(int64(value))
			return true
		}
	}
	return false
}
