# The least that runs: one service on Fargate.
# Put in a subnet and a security group of your own.
clusters:
  - clusterName: hello

taskDefinitions:
  - family: hello
    requiresCompatibilities: [FARGATE]
    networkMode: awsvpc
    cpu: "256"
    memory: "512"
    containerDefinitions:
      - name: app
        image: public.ecr.aws/nginx/nginx:1.27
        portMappings:
          - containerPort: 80

services:
  - serviceName: hello
    cluster: hello
    taskDefinition: hello
    desiredCount: 1
    launchType: FARGATE
    networkConfiguration:
      awsvpcConfiguration:
        subnets: [subnet-0a1b2c3d4e5f60001]
        securityGroups: [sg-0a1b2c3d4e5f60001]
        assignPublicIp: ENABLED # to pull the image from a public subnet
