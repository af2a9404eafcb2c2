// Package check tests the Kubernetes manifests. It is a module of its own, so that the product does
// not depend on k8s.io.
package check

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	apps "k8s.io/api/apps/v1"
	autoscaling "k8s.io/api/autoscaling/v2"
	core "k8s.io/api/core/v1"
	networking "k8s.io/api/networking/v1"
	policy "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"
)

// build runs kustomize, and decodes its output into the API's types, which refuse unknown fields.
func build(t *testing.T, dir string) (objects []runtime.Object) {
	t.Helper()
	scheme := runtime.NewScheme()
	groups := runtime.NewSchemeBuilder(apps.AddToScheme, autoscaling.AddToScheme, core.AddToScheme, networking.AddToScheme, policy.AddToScheme)
	if err := groups.AddToScheme(scheme); err != nil {
		t.Fatal(err)
	}
	// The operator writes the tokens, so the manifests are built in a copy that has some.
	root := t.TempDir()
	if err := errors.Join(os.CopyFS(root, os.DirFS("../k8s")), os.WriteFile(filepath.Join(root, "base", "tokens"), []byte("owner token\n"), 0o600)); err != nil {
		t.Fatal(err)
	}
	built, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(filesys.MakeFsOnDisk(), filepath.Join(root, dir))
	if err != nil {
		t.Fatal(err)
	}
	decoder := serializer.NewCodecFactory(scheme, serializer.EnableStrict).UniversalDeserializer()
	for _, resource := range built.Resources() {
		object, _, err := decoder.Decode([]byte(resource.MustYaml()), nil, nil)
		if err != nil {
			t.Fatalf("%s: %v", resource.CurId(), err)
		}
		objects = append(objects, object)
	}
	return objects
}

func first[T runtime.Object](t *testing.T, objects []runtime.Object) T {
	t.Helper()
	i := slices.IndexFunc(objects, func(object runtime.Object) bool { _, ok := object.(T); return ok })
	if i < 0 {
		t.Fatalf("there is no %T", *new(T))
	}
	return objects[i].(T)
}

func TestEveryKustomizationDecodes(t *testing.T) {
	files, err := filepath.Glob("../k8s/*/kustomization.yaml")
	if err != nil || len(files) == 0 {
		t.Fatal(files, err)
	}
	for _, file := range files {
		build(t, filepath.Base(filepath.Dir(file)))
	}
}

func TestBaseHangsTogether(t *testing.T) {
	objects := build(t, "base")
	deployment, service := first[*apps.Deployment](t, objects), first[*core.Service](t, objects)
	pod := deployment.Spec.Template
	server := pod.Spec.Containers[0]
	selects := func(selector map[string]string) bool {
		return len(selector) > 0 && labels.SelectorFromSet(selector).Matches(labels.Set(pod.Labels))
	}
	for claim, holds := range map[string]bool{
		"the deployment selects its pod": selects(deployment.Spec.Selector.MatchLabels),
		"the service reaches the port":   selects(service.Spec.Selector) && service.Spec.Ports[0].TargetPort.StrVal == server.Ports[0].Name,
		"the volume's claim exists":      pod.Spec.Volumes[0].PersistentVolumeClaim.ClaimName == first[*core.PersistentVolumeClaim](t, objects).Name,
		"the secret exists":              pod.Spec.Volumes[1].Secret.SecretName == first[*core.Secret](t, objects).Name,
		"the group can read the secret":  *pod.Spec.Volumes[1].Secret.DefaultMode == 0o440,
		"it is not root":                 *pod.Spec.SecurityContext.RunAsNonRoot,
		"its root is read-only":          *server.SecurityContext.ReadOnlyRootFilesystem,
		"its memory is limited":          !server.Resources.Limits.Memory().IsZero(),
		"it is probed":                   server.LivenessProbe.HTTPGet.Path == "/healthz" && server.ReadinessProbe.HTTPGet.Path == "/readyz",
	} {
		if !holds {
			t.Errorf("it is not so that %s", claim)
		}
	}
}

func TestClusterHangsTogether(t *testing.T) {
	objects := build(t, "cluster")
	deployment, broker := first[*apps.Deployment](t, objects), first[*apps.StatefulSet](t, objects)
	pod := deployment.Spec.Template.Spec
	data := pod.Volumes[slices.IndexFunc(pod.Volumes, func(v core.Volume) bool { return v.Name == "data" })]
	node := broker.Spec.Template.Spec
	admitted := first[*networking.NetworkPolicy](t, objects).Spec.Ingress[0].From[0].PodSelector.MatchLabels
	for claim, holds := range map[string]bool{
		"the replicas know the broker":   slices.ContainsFunc(pod.Containers[0].Env, func(v core.EnvVar) bool { return v.Name == "CHAINMILL_NATS_URL" }),
		"the broker admits the replicas": labels.SelectorFromSet(admitted).Matches(labels.Set(deployment.Spec.Template.Labels)),
		"the replicas share no volume":   data.EmptyDir != nil && data.PersistentVolumeClaim == nil,
		"the autoscaler owns the count":  deployment.Spec.Replicas == nil && first[*autoscaling.HorizontalPodAutoscaler](t, objects).Spec.ScaleTargetRef.Name == deployment.Name,
		"a node stops as a lame duck":    slices.Contains(node.Containers[0].Lifecycle.PreStop.Exec.Command, "ldm=1") && node.ShareProcessNamespace == nil,
		"it has the time for that":       *node.TerminationGracePeriodSeconds > 30,
		"the broker's settings exist":    broker.Spec.Template.Spec.Volumes[0].ConfigMap.Name == first[*core.ConfigMap](t, objects).Name,
	} {
		if !holds {
			t.Errorf("it is not so that %s", claim)
		}
	}
}
