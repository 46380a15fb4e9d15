package web

import (
	"testing"

	"gpurepro/internal/testbed"
	"gpurepro/web/internal/browsertest"
)

const (
	offByOne = `title = "The sum misses its last term"
run = "sh sum.sh"
symptom.output = 'wrong sum'
`
	sumScript = `sum=0
for i in 1 2; do
	sum=$((sum + i))
done
if [ $sum != 6 ]; then
	echo "wrong sum: $sum"
fi
`
)

func TestAForkGoesFromTheEditorToAConfirmedFix(t *testing.T) {
	testbed.NeedSandbox(t)
	b := browsertest.New(t)
	server := testbed.StartServer(t, "--local-agent=false")
	server.StartAgent("laptop", "--accept", "approved")
	original := server.Submit(offByOne, "sum.sh", sumScript)
	server.Await(original.Runs[0].ID)
	b.Open(server.SignInLink())
	fork := func(from, to string) {
		b.JavaScript(false)
		b.Open(server.URL + "/new?from=" + original.ID)
		browsertest.Eval[bool](b, `document.querySelectorAll("textarea").forEach(
			(text) => (text.value = text.value.replace("`+from+`", "`+to+`"))), true`)
		b.JavaScript(true)
		b.Click(`button[value="run"]`)
	}

	fork("$sum != 6", "a = b")
	b.WaitText("#fork .warnings", "what leads to line 6 of sum.sh")
	inspect(b, "fork-warned")
	fork("in 1 2;", "in 1 2 4;")
	b.WaitText("#fork", "This change does not fix it")

	fork("in 1 2;", "in 1 2 3;")
	b.WaitText("#fork", "This change fixes it")
	b.WaitText("#fork ins", "for i in 1 2 3; do")
	inspect(b, "fork-fix")
	b.Click("#fork button")
	b.WaitText("#fix", "Confirmed by admin")
	if b.URL() != original.URL || b.Count("#forks [data-outcome]") != 3 {
		t.Errorf("%s lists %s", b.URL(), b.Text("#forks"))
	}
	inspect(b, "fork-original")
}
