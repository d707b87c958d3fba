# A job of the team `red`. Its image has the wheel, and its folder of sockets is mounted where
# clients look.
apiVersion: batch/v1
kind: Job
metadata: {name: train}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: train
          image: your-training-image
          command: [kerncache, run, --, python, train.py]
          resources:
            limits: {nvidia.com/gpu: 1}
          volumeMounts:
            - {name: kerncache, mountPath: /run/kerncache, readOnly: true}
      volumes:
        - {name: kerncache, hostPath: {path: /run/kerncache-tenants/red, type: Directory}}
