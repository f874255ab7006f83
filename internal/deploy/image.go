package deploy

import (
	// Digests parse only if their hash is linked in.
	_ "crypto/sha256"
	_ "crypto/sha512"
	"fmt"
	"strings"

	"github.com/distribution/reference"
)

// CheckImage refuses what is not an image reference.
func CheckImage(image string) error {
	if _, err := reference.ParseNormalizedNamed(image); err != nil {
		return fmt.Errorf("%q is not an image such as registry.example.com/shop:1.5.0 (%w)", image, err)
	}
	return nil
}

// Repository is an image without its tag and digest, in full: nginx:1 gives docker.io/library/nginx.
// A malformed image, which AWS may hold, is a repository of its own.
func Repository(image string) string {
	named, err := reference.ParseNormalizedNamed(image)
	if err != nil {
		return image
	}
	return named.Name()
}

// InRegistryOf is image as it is named in the registry that other comes from.
func InRegistryOf(image, other string) string {
	source, sourceErr := reference.ParseNormalizedNamed(image)
	target, targetErr := reference.ParseNormalizedNamed(other)
	if sourceErr != nil || targetErr != nil || reference.Domain(source) == reference.Domain(target) {
		return image
	}
	return reference.Domain(target) + strings.TrimPrefix(source.String(), reference.Domain(source))
}
