package server

import (
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
)

func TestEveryWrongSettingIsNamed(t *testing.T) {
	for _, wrong := range []map[string]string{
		{"PINION_LEASE": "8", "PINION_WORKERS": "many", "PINION_LOG_LEVEL": "loud"},
		{"PINION_LEASE": "1s", "PINION_TLS_CERT": "cert.pem", "PINION_CORS_ORIGINS": "https://a.example.test, ops.example.test", "PINION_LOG_FORMAT": "xml"},
	} {
		_, err := ReadConfig(wrong)
		for name := range wrong {
			if !strings.Contains(fmt.Sprint(err), name) {
				t.Errorf("%s is not named in: %v", name, err)
			}
		}
	}
}

func TestEverySettingIsInTheManualWithItsDefault(t *testing.T) {
	manual, err := os.ReadFile("../../docs/operations.md")
	if err != nil {
		t.Fatal(err)
	}
	for field := range reflect.TypeFor[Config]().Fields() {
		name, fallback := field.Tag.Get("env"), field.Tag.Get("envDefault")
		want := "`" + name + "`"
		if fallback != "" {
			want += " | `" + fallback + "`"
		}
		if name != "" && !strings.Contains(string(manual), want) {
			t.Errorf("the manual lacks %s", want)
		}
	}
}
