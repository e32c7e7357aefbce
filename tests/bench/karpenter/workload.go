package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/utils/nodepool"
)

// workload is an empty cluster's pools and the pods that wait for them.
type workload struct {
	pools   []*karpv1.NodePool
	pods    []*corev1.Pod
	daemons []*corev1.Pod
}

func readWorkload(path string) (*workload, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var list struct{ Items []json.RawMessage }
	if err := json.Unmarshal(text, &list); err != nil {
		return nil, err
	}
	w := &workload{}
	for index, item := range list.Items {
		if err := w.add(item); err != nil {
			return nil, fmt.Errorf("items[%d]: %w", index, err)
		}
	}
	if len(w.pools) == 0 {
		return nil, errors.New("there is no NodePool")
	}
	nodepool.OrderByWeight(w.pools)
	return w, nil
}

func (w *workload) add(item json.RawMessage) error {
	var header metav1.TypeMeta
	if err := json.Unmarshal(item, &header); err != nil {
		return err
	}
	switch header.Kind {
	case "EC2NodeClass": // The catalog is built for the default settings.
		return nil
	case "NodePool":
		return decode(item, func(pool *karpv1.NodePool) { w.pools = append(w.pools, pool) })
	case "Pod":
		return decode(item, func(pod *corev1.Pod) {
			defaultRequests(&pod.Spec)
			w.addPending(pod)
		})
	case "DaemonSet":
		return decode(item, func(set *appsv1.DaemonSet) {
			defaultRequests(&set.Spec.Template.Spec)
			w.daemons = append(w.daemons, replica(set.Namespace, set.Name, &set.Spec.Template))
		})
	case "Deployment":
		return decode(item, func(app *appsv1.Deployment) {
			defaultRequests(&app.Spec.Template.Spec)
			for index := range ptr.Deref(app.Spec.Replicas, 1) {
				w.addPending(replica(app.Namespace, fmt.Sprintf("%s-%d", app.Name, index), &app.Spec.Template))
			}
		})
	default:
		return fmt.Errorf("kind %q is not supported: the cluster must be empty", header.Kind)
	}
}

// addPending gives the pod a UID, which keys the scheduler's caches and breaks ties in its queue.
func (w *workload) addPending(pod *corev1.Pod) {
	pod.UID = types.UID(fmt.Sprintf("%08d", len(w.pods)))
	pod.Status.Phase = corev1.PodPending
	w.pods = append(w.pods, pod)
}

func decode[T any](item json.RawMessage, use func(*T)) error {
	object := new(T)
	if err := json.Unmarshal(item, object); err != nil {
		return err
	}
	use(object)
	return nil
}

// replica shares the template's maps and slices, so that expanding a Deployment adds as little as
// possible to the memory charged to Karpenter. The scheduler copies a pod before changing it.
func replica(namespace, name string, template *corev1.PodTemplateSpec) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	pod.Namespace, pod.Name = namespace, name
	return pod
}

// defaultRequests makes a limit with no request its own request, as the API server does.
func defaultRequests(spec *corev1.PodSpec) {
	for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for index := range containers {
			resources := &containers[index].Resources
			if resources.Requests == nil {
				resources.Requests = corev1.ResourceList{}
			}
			for name, limit := range resources.Limits {
				if _, set := resources.Requests[name]; !set {
					resources.Requests[name] = limit
				}
			}
		}
	}
}
