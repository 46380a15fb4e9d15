package web

import (
	_ "embed"
	"net/http"
)

//go:embed openapi.json
var apiDescription []byte

func openAPI(w http.ResponseWriter, _ *http.Request) error {
	return send(w, http.StatusOK, jsonType, apiDescription)
}
