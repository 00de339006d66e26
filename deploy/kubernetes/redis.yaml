# Documents, labels and keys. The memory limit leaves room to rewrite the log of writes.
apiVersion: apps/v1
kind: StatefulSet
metadata: { name: redis, namespace: nextlabel }
spec:
  serviceName: redis
  replicas: 1
  selector:
    matchLabels: { app: redis }
  template:
    metadata:
      labels: { app: redis }
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        runAsGroup: 999
        fsGroup: 999
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: redis
          image: redis:7.4
          command: [redis-server, --requirepass, $(REDISCLI_AUTH), --save, ""]
          args: [--appendonly, "yes", --appendfsync, always, --maxmemory, 2gb]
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
            requests: { cpu: 250m, memory: 1Gi }
            limits: { memory: 4Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts: [{ name: data, mountPath: /data }]
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources: { requests: { storage: 10Gi } }
---
apiVersion: v1
kind: Service
metadata: { name: redis, namespace: nextlabel }
spec:
  selector: { app: redis }
  ports: [{ port: 6379, targetPort: redis }]
