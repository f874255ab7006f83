package dashboard

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"io/fs"
	"net/http"
	"sync"
)

//go:embed assets
var assets embed.FS

// assetsVersion changes whenever an asset does, so browsers may keep them for good.
var assetsVersion = sync.OnceValue(func() string {
	hash := sha256.New()
	names, _ := fs.Glob(assets, "assets/*") // Embedded files cannot fail to be read.
	for _, name := range names {
		content, _ := assets.ReadFile(name)
		hash.Write(content)
	}
	return hex.EncodeToString(hash.Sum(nil)[:6])
})

func assetPath(name string) string { return "/assets/" + name + "?v=" + assetsVersion() }

func serveAsset(w http.ResponseWriter, r *http.Request) {
	if r.URL.Query().Get("v") == assetsVersion() {
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	http.ServeFileFS(w, r, assets, "assets/"+r.PathValue("name"))
}

func showDocs(v *visit) error { return v.show(docsPage(v)) }
