// Command flux-apply applies the manifests on standard input with the code that Flux's
// kustomize-controller uses, and prints the outcome as JSON.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"time"

	"github.com/fluxcd/pkg/ssa"
	"github.com/fluxcd/pkg/ssa/jsondiff"
	"github.com/fluxcd/pkg/ssa/normalize"
	"github.com/fluxcd/pkg/ssa/utils"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

type outcome struct {
	Actions []string `json:"actions"`
	Error   string   `json:"error"`
}

type settings struct {
	force, prune bool
	name, ignore string
}

func main() {
	flags := flag.NewFlagSet("flux-apply", flag.ExitOnError)
	kubeconfig := flags.String("kubeconfig", "", "the cluster to apply to")
	force := flags.Bool("force", false, "as spec.force on a Kustomization")
	name := flags.String("kustomization", "", "the name of the Kustomization, whose labels the objects get")
	prune := flags.Bool("prune", false, "delete the objects, as that Kustomization would if it lost them")
	ignore := flags.String("ignore", "", "a path for spec.ignore")
	_ = flags.Parse(os.Args[1:])

	if err := run(*kubeconfig, settings{*force, *prune, *name, *ignore}); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
}

// run fails only if the apply could not be tried. A refusal is an outcome.
func run(kubeconfig string, sync settings) error {
	if kubeconfig == "" {
		return fmt.Errorf("--kubeconfig is required")
	}
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return err
	}
	config.QPS = -1 // The default limit would make a large apply wait.
	cluster, err := client.New(config, client.Options{})
	if err != nil {
		return err
	}
	objects, err := utils.ReadObjects(os.Stdin)
	if err != nil {
		return err
	}
	// The controller does this first. It drops the unknown fields of most built-in kinds.
	if err := normalize.UnstructuredList(objects); err != nil {
		return err
	}

	owner := ssa.Owner{Field: "kustomize-controller", Group: "kustomize.toolkit.fluxcd.io"}
	options := ssa.DefaultApplyOptions()
	options.Force = sync.force
	options.ForceSelector = map[string]string{owner.Group + "/force": "enabled"}
	options.ExclusionSelector = map[string]string{owner.Group + "/reconcile": "disabled", owner.Group + "/ssa": "Ignore"}
	options.WaitInterval = 100 * time.Millisecond
	if sync.ignore != "" {
		options.DriftIgnoreRules = []jsondiff.IgnoreRule{{Paths: []string{sync.ignore}}}
	}
	manager := ssa.NewResourceManager(cluster, nil, owner)
	if sync.name != "" {
		manager.SetOwnerLabels(objects, sync.name, "flux-system")
	}

	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	var changes *ssa.ChangeSet
	if sync.prune {
		deletion := ssa.DefaultDeleteOptions()
		deletion.Inclusions = manager.GetOwnerLabels(sync.name, "flux-system")
		deletion.Exclusions = map[string]string{owner.Group + "/prune": "disabled"}
		maps.Copy(deletion.Exclusions, options.ExclusionSelector)
		changes, err = manager.DeleteAll(ctx, objects, deletion)
	} else {
		changes, err = manager.ApplyAll(ctx, objects, options)
	}

	result := outcome{Actions: []string{}}
	if err != nil {
		result.Error = err.Error()
	} else {
		for _, change := range changes.Entries {
			result.Actions = append(result.Actions, change.Action.String())
		}
	}
	return json.NewEncoder(os.Stdout).Encode(result)
}
