package fault

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestMessagesQuoteUsersUpToABound(t *testing.T) {
	for _, quoted := range []string{strings.Repeat("β", 100_000) + "[7]", strings.Repeat("a b", 100_000) + "[7]"} {
		refusal := At("/data/"+quoted, "%s is wrong", quoted).WithHint("mend it")
		for _, message := range []string{refusal.Message, Warn("code", "%s is wrong; mend it", quoted).Message} {
			if len(message) > longestMessage || !utf8.ValidString(message) ||
				!strings.HasPrefix(message, quoted[:20]) || !strings.HasSuffix(message, "[7] is wrong; mend it") {
				t.Errorf("%d bytes: %.400s", len(message), message)
			}
		}
		if len(refusal.Pointer) > longestPointer {
			t.Errorf("the pointer has %d bytes", len(refusal.Pointer))
		}
	}
	if ordinary := strings.Repeat("a few  words\n", 100); Bounded(ordinary) != ordinary {
		t.Error("an ordinary message was changed")
	}
}
