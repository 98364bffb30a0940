variable "region" { default = "eu" }
locals {
  name = "shop-${var.region}"
}

# The bucket.
resource "aws_s3_bucket" "logs" {
  bucket = lower(local.name)
  lifecycle { prevent_destroy = true }
}
module "net" {
  source = "./net"
}
output "id" { value = aws_s3_bucket.logs.id }
