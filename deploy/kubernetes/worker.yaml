apiVersion: apps/v1
kind: Deployment
metadata: { name: worker, namespace: nextlabel }
spec:
  replicas: 1
  selector:
    matchLabels: { app: worker }
  template:
    metadata:
      labels: { app: worker }
    spec:
      enableServiceLinks: false # or a Service named nextlabel would set NEXTLABEL_PORT
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: worker
          image: nextlabel:0.2.0
          args: [worker]
          env:
            - name: REDIS_PASSWORD
              valueFrom: { secretKeyRef: { name: nextlabel, key: redis-password } }
            - { name: NEXTLABEL_REDIS_URL, value: "redis://:$(REDIS_PASSWORD)@redis:6379" }
            - { name: NEXTLABEL_CACHE_URL, value: "redis://:$(REDIS_PASSWORD)@cache:6379" }
          resources:
            requests: { cpu: 500m, memory: 1Gi }
            limits: { memory: 4Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts: [{ name: tmp, mountPath: /tmp }]
      volumes: [{ name: tmp, emptyDir: {} }]
