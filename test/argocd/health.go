// Package argocd runs the shipped health script in the Lua interpreter that
// Argo CD embeds, with no more libraries than Argo CD opens.
package argocd

import (
	"fmt"
	"os"

	lua "github.com/yuin/gopher-lua"
	"sigs.k8s.io/yaml"
)

const scriptKey = "resource.customizations.health.machines.fn.crossplane.io_MachinePool"

// Health is what Argo CD shows for an object.
type Health struct{ Status, Message string }

// Assess runs the script in the patch for argocd-cm on a decoded object.
func Assess(patchFile string, object map[string]any) (Health, error) {
	text, err := os.ReadFile(patchFile)
	if err != nil {
		return Health{}, err
	}
	var patch struct{ Data map[string]string }
	if err := yaml.Unmarshal(text, &patch); err != nil {
		return Health{}, err
	}

	l := lua.NewState(lua.Options{SkipOpenLibs: true})
	defer l.Close()
	lua.OpenBase(l)
	lua.OpenTable(l)
	l.SetTop(0)
	l.SetGlobal("obj", value(l, object))
	if err := l.DoString(patch.Data[scriptKey]); err != nil {
		return Health{}, err
	}
	result, ok := l.Get(-1).(*lua.LTable)
	if !ok {
		return Health{}, fmt.Errorf("%s returned no table", scriptKey)
	}
	return Health{result.RawGetString("status").String(), result.RawGetString("message").String()}, nil
}

func value(l *lua.LState, v any) lua.LValue {
	switch v := v.(type) {
	case string:
		return lua.LString(v)
	case bool:
		return lua.LBool(v)
	case int64:
		return lua.LNumber(v)
	case float64:
		return lua.LNumber(v)
	case []any:
		list := l.NewTable()
		for _, item := range v {
			list.Append(value(l, item))
		}
		return list
	case map[string]any:
		fields := l.NewTable()
		for name, field := range v {
			fields.RawSetString(name, value(l, field))
		}
		return fields
	}
	return lua.LNil
}
