package golden

import (
	"crypto/rand"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"bwc/tests/bucket"
)

// TestS3 runs the cases in s3/, each with a folder of its own on the server as $S3_FOLDER.
func TestS3(t *testing.T) {
	folder, variables := bucket.Folder(t)
	params := scriptParams(t, "s3")
	params.Setup = func(env *testscript.Env) error {
		for name, value := range variables {
			env.Setenv(name, value)
		}
		env.Setenv("S3_FOLDER", folder+"/"+rand.Text())
		return nil
	}
	testscript.Run(t, params)
}
