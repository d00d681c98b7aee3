# A web server that answers with the name of its pod.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: tea
spec:
  selector:
    matchLabels:
      app: tea
  template:
    metadata:
      labels:
        app: tea
    spec:
      terminationGracePeriodSeconds: 5 # httpd ignores SIGTERM
      containers:
        - name: web
          image: busybox:1.37
          command:
            - sh
            - -c
            - echo "tea from pod $(hostname)" >/tmp/index.html && exec httpd -f -p 8080 -h /tmp
          ports:
            - name: http
              containerPort: 8080
          readinessProbe:
            httpGet:
              port: http
            periodSeconds: 2
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
            seccompProfile:
              type: RuntimeDefault
---
apiVersion: v1
kind: Service
metadata:
  name: tea
spec:
  selector:
    app: tea
  ports:
    - name: http
      port: 80
      targetPort: http
