package golden

import (
	"crypto/rand"
	"net/url"
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestS3 runs the cases in s3/, each with a folder of its own on the server as $S3_FOLDER.
func TestS3(t *testing.T) {
	server, err := url.Parse(os.Getenv("BWC_TEST_S3"))
	if err != nil || server.Host == "" {
		t.Skip("BWC_TEST_S3 is not set; tests/servers.sh starts the server")
	}
	secret, _ := server.User.Password()
	params := scriptParams(t, "s3")
	params.Setup = func(env *testscript.Env) error {
		env.Vars = append(env.Vars, "AWS_ENDPOINT_URL=http://"+server.Host, "AWS_EC2_METADATA_DISABLED=true",
			"AWS_ACCESS_KEY_ID="+server.User.Username(), "AWS_SECRET_ACCESS_KEY="+secret, "S3_FOLDER=s3:/"+server.Path+"/"+rand.Text())
		return nil
	}
	testscript.Run(t, params)
}
