# Indexes, models and jobs, all of which can be made again.
apiVersion: apps/v1
kind: Deployment
metadata: { name: cache, namespace: nextlabel }
spec:
  replicas: 1
  strategy: { type: Recreate }
  selector:
    matchLabels: { app: cache }
  template:
    metadata:
      labels: { app: cache }
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        runAsGroup: 999
        fsGroup: 999
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: cache
          image: redis:7.4
          command: [redis-server, --requirepass, $(REDISCLI_AUTH), --save, ""]
          args: [--maxmemory, 2gb, --maxmemory-policy, allkeys-lru]
          ports: [{ name: redis, containerPort: 6379 }]
          env:
            - name: REDISCLI_AUTH
              valueFrom: { secretKeyRef: { name: nextlabel, key: redis-password } }
          livenessProbe:
            tcpSocket: { port: redis }
          readinessProbe:
            exec: { command: [sh, -c, redis-cli ping | grep -q PONG] }
            timeoutSeconds: 10
          resources:
            requests: { cpu: 100m, memory: 512Mi }
            limits: { memory: 3Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
---
apiVersion: v1
kind: Service
metadata: { name: cache, namespace: nextlabel }
spec:
  selector: { app: cache }
  ports: [{ port: 6379, targetPort: redis }]
