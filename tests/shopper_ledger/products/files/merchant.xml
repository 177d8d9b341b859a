<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0" xmlns:g="http://base.google.com/ns/1.0">
<channel>
<title>A shop</title>
<item>
  <g:shipping><g:country>GB</g:country><g:price>4.00 GBP</g:price></g:shipping>
  <g:id>t1</g:id>
  <g:item_group_id>trail</g:item_group_id>
  <title>Fleetmoor Trail Shoes - Green, Size 7</title>
  <description><![CDATA[<p>Grips wet rock &amp; mud.</p><ul><li>Mesh upper</li></ul>]]></description>
  <g:brand>Fleetmoor</g:brand>
  <g:product_type>Shoes &gt; Running Shoes</g:product_type>
  <g:color>Green</g:color>
  <g:size>7</g:size>
  <g:gender>female</g:gender>
  <g:price>60.00 USD</g:price>
  <g:availability>out_of_stock</g:availability>
</item>
<item>
  <g:shipping><g:country>GB</g:country><g:price>4.00 GBP</g:price></g:shipping>
  <g:id>t2</g:id>
  <g:item_group_id>trail</g:item_group_id>
  <title>Fleetmoor Trail Shoes - Red, Size 8</title>
  <description><![CDATA[<p>Grips wet rock &amp; mud.</p><ul><li>Mesh upper</li></ul>]]></description>
  <g:brand>Fleetmoor</g:brand>
  <g:product_type>Shoes &gt; Running Shoes</g:product_type>
  <g:color>Red</g:color>
  <g:size>8</g:size>
  <g:gender>female</g:gender>
  <g:price>90.00 USD</g:price>
  <g:sale_price>79.50 USD</g:sale_price>
  <g:availability>in_stock</g:availability>
</item>
<item>
  <g:shipping><g:country>GB</g:country><g:price>4.00 GBP</g:price></g:shipping>
  <g:id>lamp</g:id>
  <title>Café Desk Lamp</title>
  <description><![CDATA[A 12" arm, in brass]]></description>
  <g:brand>Lumenry</g:brand>
  <g:product_type>Lighting &gt; Lamps</g:product_type>
  <g:price>1299.00 USD</g:price>
  <g:availability>in stock</g:availability>
</item>
<item>
  <g:shipping><g:country>GB</g:country><g:price>4.00 GBP</g:price></g:shipping>
  <g:id>t3</g:id>
  <g:item_group_id>trail</g:item_group_id>
  <title>Fleetmoor Trail Shoes - Red, Size 9</title>
  <description><![CDATA[<p>Grips wet rock &amp; mud.</p><ul><li>Mesh upper</li></ul>]]></description>
  <g:brand>Fleetmoor</g:brand>
  <g:product_type>Shoes &gt; Running Shoes</g:product_type>
  <g:color>Red</g:color>
  <g:size>9</g:size>
  <g:gender>female</g:gender>
  <g:price>90.00 USD</g:price>
  <g:availability>in_stock</g:availability>
</item>
<item>
  <g:shipping><g:country>GB</g:country><g:price>4.00 GBP</g:price></g:shipping>
  <g:id>kettle</g:id>
  <title>Steel Kettle</title>
  <g:brand>Hobwell</g:brand>
  <g:product_type>Kitchen &gt; Kettles</g:product_type>
  <g:price>30.00 USD</g:price>
  <g:availability>out_of_stock</g:availability>
</item>
<item>
  <g:shipping><g:country>GB</g:country><g:price>4.00 GBP</g:price></g:shipping>
  <g:id>tent</g:id>
  <title>Ridge Tent</title>
  <g:brand>Torvane</g:brand>
  <g:product_type>Camping &gt; Tents</g:product_type>
  <g:price>210.00 USD</g:price>
  <g:availability>backorder</g:availability>
</item>
</channel>
</rss>
