//go:build js && wasm

// Command wasm is the engine of the static site. It answers the page's routes in a worker.
//
// Build it with the tag isrsim_worker. That leaves out what package web has for serving and writing
// pages, whose imports would add megabytes to the download.
package main

import (
	"context"
	"encoding/json"
	"syscall/js"

	"github.com/isrsim/isrsim/internal/app/web"
)

func main() {
	js.Global().Set("onmessage", js.FuncOf(func(_ js.Value, args []js.Value) any {
		request := args[0].Get("data")
		go answer(request.Get("route").String(), request.Get("body").String()) // a callback must not block
		return nil
	}))
	post("body", "") // it is ready
	select {}
}

func answer(route, body string) {
	if data, err := json.Marshal(web.Answer(context.Background(), route, []byte(body))); err != nil {
		post("failure", err.Error())
	} else {
		post("body", string(data))
	}
}

func post(key, value string) { js.Global().Call("postMessage", map[string]any{key: value}) }
