// Shipped carries its kernels inside its binary, and runs them where there is no C compiler.
//
//	go generate ./examples/shipped
//	go run ./examples/shipped [-side N]
package main

import (
	"bytes"
	"context"
	"embed"
	"flag"
	"fmt"
	"log"
	"os"
	"runtime"

	"github.com/taco-go/taco"
	"github.com/taco-go/taco/formats"
)

//go:generate go run . -side 300 -export kernels/bundle

// Embedding the folder lets the program build before there is a bundle.
//
//go:embed kernels
var embedded embed.FS

// portable lists the processors that the bundle is for. The best that a machine can run is used there.
var portable = map[string]string{"amd64": "x86-64-v2,x86-64-v3,x86-64-v4", "arm64": "armv8-a"}

// prepare returns the program, with its kernels loaded.
func prepare(ctx context.Context, engine *taco.Engine) (*taco.Program, error) {
	program, err := engine.Prepare("y(i) = A(i,j) * x(j); s = y(i) * x(i)", taco.Format("A", "csr"))
	if err != nil {
		return nil, err
	}
	return program, program.Compile(ctx, nil)
}

// serve prints x'Ax for a ring of so many nodes, where x is all ones.
func serve(ctx context.Context, engine *taco.Engine, side int) error {
	program, err := prepare(ctx, engine)
	if err != nil {
		return err
	}
	ring, ones := formats.NewBuilder[float64](side, side), make([]float64, side)
	for i := range side {
		ring.Add(2, i, (i+1)%side)
		ones[i] = 1
	}
	a, err := ring.Build("csr")
	if err != nil {
		return err
	}
	s, err := program.Run(ctx, taco.Tensors{"A": a, "x": formats.Vector(ones)})
	if err == nil {
		fmt.Println(s)
	}
	return err
}

// export runs where there is a compiler, and keeps all that it compiles.
func export(ctx context.Context, side int, path string) error {
	engine := taco.NewEngine(taco.Config{CPU: portable[runtime.GOARCH]})
	defer engine.Close()
	if err := serve(ctx, engine, side); err != nil {
		return err
	}
	var bundle bytes.Buffer
	if err := engine.Export(&bundle); err != nil {
		return err
	}
	return os.WriteFile(path, bundle.Bytes(), 0o666)
}

func run(ctx context.Context, side int) error {
	bundle, err := embedded.ReadFile("kernels/bundle")
	if err != nil {
		return fmt.Errorf("%w; run go generate first", err)
	}
	engine := taco.NewEngine(taco.Config{Kernels: bundle, RequireNative: true})
	defer engine.Close()
	return serve(ctx, engine, side)
}

func main() {
	side, path := flag.Int("side", 300_000, "the matrix's rows"), flag.String("export", "", "write the bundle to this file")
	flag.Parse()
	var err error
	if *path != "" {
		err = export(context.Background(), *side, *path)
	} else {
		err = run(context.Background(), *side)
	}
	if err != nil {
		log.Fatal(err)
	}
}
