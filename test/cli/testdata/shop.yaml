clusters:
  - clusterName: demo
taskDefinitions:
  - family: web
    networkMode: awsvpc
    requiresCompatibilities: [FARGATE]
    cpu: "256"
    memory: "512"
    containerDefinitions:
      - name: app
        image: registry.example.test/web:1
        environment: [{name: LOG_LEVEL, value: info}]
  - family: api
    networkMode: awsvpc
    requiresCompatibilities: [FARGATE]
    cpu: "256"
    memory: "512"
    containerDefinitions:
      - {name: app, image: "registry.example.test/api:1"}
services:
  - serviceName: web
    cluster: demo
    taskDefinition: web
    desiredCount: 2
    launchType: FARGATE
    networkConfiguration: &network
      awsvpcConfiguration: {subnets: [subnet-0a], securityGroups: [sg-0a]}
    deploymentConfiguration:
      deploymentCircuitBreaker: {enable: true, rollback: true}
  - serviceName: api
    cluster: demo
    taskDefinition: api
    desiredCount: 1
    launchType: FARGATE
    networkConfiguration: *network
    pinion:
      beforeRollout: {container: app, command: [./migrate]}
