package stored

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/function-machines/function-machines/internal/kube"
)

func TestEveryNameFitsAJob(t *testing.T) {
	for _, name := range []string{"a", "a.b.c", strings.Repeat("n", 253), strings.Repeat("n", maxStem-1) + "-x"} {
		pool := ID(name, "uid")
		machine, job := MachineName(pool, MaxSeq), JobMeta(pool, MaxSeq, TaskUncordon, "", MaxSeq, "", &kube.JobSpec{}).Name
		if problems := validation.IsDNS1123Label(job); len(problems) > 0 {
			t.Errorf("%s: %v", job, problems)
		}
		if id, ok := ParseSelector(Selector(pool)); !ok || id != pool || AllocationSeq(id, machine) != MaxSeq {
			t.Errorf("%s cannot be read back from %s and %s", pool, Selector(pool), machine)
		}
		if pool == ID(name, "another") {
			t.Errorf("two composites named %s share the identity %s", name, pool)
		}
	}
}

const testID = "pool-abcdef"

func TestOtherNamesAreNotThePools(t *testing.T) {
	for _, name := range []string{testID, testID + "-", testID + "-01", testID + "--1", testID + "-1-op", testID + "0-1", testID + "-99999999"} {
		if seq := AllocationSeq(testID, name); seq != -1 {
			t.Errorf("%s is taken for machine %d", name, seq)
		}
	}
}

func TestSeqSetIsStoredAsRanges(t *testing.T) {
	var set, read SeqSet
	for _, seq := range []int{9, 0, 2, 1, 5, 7, 8, 2} {
		set.Add(seq)
	}
	set.Remove(7)
	text := marshal(set)
	if err := json.Unmarshal([]byte(text), &read); err != nil || text != `"0-2,5,8-9"` || !cmp.Equal(set, read) {
		t.Errorf("%v is stored as %s and read as %v: %v", set, text, read, err)
	}
	for _, bad := range []string{`"3,1"`, `"2-1"`, `"a"`, `"0-9999999"`, `[1]`} {
		if err := json.Unmarshal([]byte(bad), &read); err == nil {
			t.Errorf("%s was read as %v", bad, read)
		}
	}
}
