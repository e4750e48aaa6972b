# Replicas on PostgreSQL. docs/deployment.md says how to build the image and make the secret.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: sarstream
spec:
  replicas: 2
  selector:
    matchLabels: {app: sarstream}
  template:
    metadata:
      labels: {app: sarstream}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 80  # The pause below, and the requests in flight.
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: sarstream
          image: sarstream
          imagePullPolicy: IfNotPresent
          env:  # Without this one, each pod would make a store of its own.
            - name: SARSTREAM_DATABASE_URL
              valueFrom:
                secretKeyRef: {name: sarstream, key: SARSTREAM_DATABASE_URL}
          envFrom:
            - secretRef: {name: sarstream}
          ports:
            - {name: http, containerPort: 8000}
          resources:
            requests: {cpu: "1", memory: 1Gi}
            limits: {memory: 2Gi}
          startupProbe:  # The first start compiles numerical code.
            httpGet: {path: /health/ready, port: http}
            periodSeconds: 2
            failureThreshold: 150
          readinessProbe:
            httpGet: {path: /health/ready, port: http}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /health/live, port: http}
            timeoutSeconds: 5
          lifecycle:
            preStop:  # The Service needs a moment to stop sending requests here.
              exec: {command: [sleep, "5"]}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tmp
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: sarstream
spec:
  selector: {app: sarstream}
  ports:
    - {name: http, port: 8000, targetPort: http}
