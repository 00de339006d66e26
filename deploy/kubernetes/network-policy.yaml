# Only nextlabel may reach its Redis servers.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: stores, namespace: nextlabel }
spec:
  podSelector:
    matchExpressions: [{ key: app, operator: In, values: [redis, cache] }]
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchExpressions: [{ key: app, operator: In, values: [api, worker] }]
      ports: [{ port: 6379 }]
